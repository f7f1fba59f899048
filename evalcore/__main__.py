from evalcore.cli import program

program()
