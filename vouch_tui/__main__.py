"""The `vouch-tui` entry point."""


def main() -> None:
    from vouch_tui.cli import root

    root(prog_name="vouch-tui")


if __name__ == "__main__":
    main()
