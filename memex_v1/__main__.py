from memex_v1.cli import main

main()
