"""`python -m cext3`."""

from cext3.cli import main

main()
