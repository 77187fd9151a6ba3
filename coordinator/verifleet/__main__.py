from verifleet.cli.main import main

main()
