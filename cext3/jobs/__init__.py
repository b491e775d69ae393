"""How the workflow's jobs start: forked from a process that has already imported their code."""
