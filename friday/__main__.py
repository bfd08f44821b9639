from friday.cli import main

main()
