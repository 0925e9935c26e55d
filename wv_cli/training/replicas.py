class Replicas:
    pass
