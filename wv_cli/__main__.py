from wv_cli.cli.main import main

main()
