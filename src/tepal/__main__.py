from tepal.cli import main

main()
