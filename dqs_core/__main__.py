from dqs_core.cli import main

main()
