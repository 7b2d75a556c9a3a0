from slabwork.cli import run

run()
