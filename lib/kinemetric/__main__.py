from kinemetric.cli import main

main()
