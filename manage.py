#!/usr/bin/env python
from skinapp.cli import main

if __name__ == "__main__":
    main()
