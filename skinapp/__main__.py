from skinapp.cli import main

main()
