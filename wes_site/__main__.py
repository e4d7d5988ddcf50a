from wes_site.cli import main

main()
