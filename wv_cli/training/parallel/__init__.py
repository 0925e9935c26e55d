"""Who trains which chunk: Hogwild threads, or replicas on threads and MPI ranks."""
