"""wv beside its peers, whole process against whole process."""
