from framegrep.cli import main

main()
