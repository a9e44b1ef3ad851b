from codemods.cli import main

if __name__ == "__main__":  # a spawned worker imports this too
    main()
