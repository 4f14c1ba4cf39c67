"""Whether a source bears a claim out. The sentences are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.triage.test_comparison import PAIRS, TEXTS
from vouch_core.kb.triage import support
from vouch_core.kb.triage.sources import SourceText

OTHER_RULES = "Hotfixes start from `stable`.\nThe parser builds with `make fast`.\n"


def is_flagged(claim, passage):
    sources = [SourceText(f"{passage}\n{OTHER_RULES}".encode())]
    return bool(support.lacking(claim, sources) or support.opposing(claim, sources))


# What the source says, a faithful note, and a note that says otherwise.
CASES = [
    (
        "Each step runs in a subprocess, never in `Thread`.",
        "Steps are run in a `subprocess`.",
        "Each step runs in `Thread`.",
    ),
    (
        "Keep titles no longer than 50 characters.",
        "Keep titles within 50 characters.",
        "Titles do not have to keep within 50 characters.",
    ),
    (
        "Idle drafts are closed after 2-3 weeks.",
        "A draft that is idle for 2-3 weeks gets closed.",
        "Idle drafts are closed after six months.",
    ),
    (
        "Open pull requests against the master branch.",
        "Pull requests target master.",
        "Open pull requests against the main branch.",
    ),
    (
        "Annotate public methods with `@since`.",
        "Public methods carry `@since`.",
        "Leave `@since` off public methods.",
    ),
    ("Package manager: pnpm", "Packages are managed by pnpm.", "Yarn is the package manager."),
    ("Deploy with IPv6.", "The deployment is IPv6-capable.", "The deployment is IPv4-capable."),
    (
        "Use sentence case for headings.",
        "Headings are in sentence case.",
        "Headings use title case.",
    ),
    (
        "Integration tests run against a real database.",
        "The database in integration tests is not mocked.",
        "Integration tests run against a mocked database.",
    ),
    (
        "Stability takes priority over features.",
        "Stability has priority over new features.",
        "Features take priority over stability.",
    ),
    (
        "Avoid `print` in favour of `logging`.",
        "Use `logging`.",
        "Avoid `logging`.",
    ),
    (
        "Don't forget to update the changelog.",
        "Update the changelog.",
        "Do not update the changelog.",
    ),
    (
        "- Optional: install the editor plugin.",
        "Installing the editor plugin is optional.",
        "You must install the editor plugin.",
    ),
    (
        "Do not use globals in request handlers.",
        "Globals are banned in request handlers.",
        "It is fine to use globals in request handlers.",
    ),
    (
        "Avoid `sleep` for ordering tests.",
        "Ordering tests with `sleep` is racy.",
        "Order tests with `sleep`.",
    ),
    (
        "Never silence the shadowing lint.",
        "The shadowing lint is not to be silenced.",
        "Silence the shadowing lint.",
    ),
    (
        "Do not bump dependencies unless explicitly asked.",
        "Dependency bumps need an explicit request.",
        "Feel free to bump dependencies.",
    ),
    (
        "Choose the short form if there is no doubt about it.",
        "Choose the short form when it is beyond doubt.",
        "Never choose the short form.",
    ),
    (
        "Add a stub if the tool isn't installed.",
        "Skip the stub when the tool is installed.",
        "Do not add a stub if the tool isn't installed.",
    ),
    (
        "Prefer streaming over buffering.",
        "Buffering comes second to streaming.",
        "Prefer buffering over streaming.",
    ),
    (
        "Name test files `.spec.ts` (NOT `.test.ts`).",
        "Test files end in `.spec.ts`.",
        "Name test files `.test.ts`.",
    ),
    (
        "Load only the plugins that the task uses.",
        "Don't load plugins that the task doesn't use.",
        "Load all plugins that the task uses.",
    ),
    (
        "Run the migrations before the deploy.",
        "Deploy after running the migrations.",
        "Before the migrations, run the deploy.",
    ),
    (
        "Arrays take less memory than lists.",
        "Lists take more memory than arrays.",
        "Lists take less memory than arrays.",
    ),
    (
        "Events are handled asynchronously.",
        "Events are not handled synchronously.",
        "Events are handled synchronously.",
    ),
    (
        "Send feature patches (e.g. new flags) to the `next` branch.",
        "Feature patches go to the `next` branch.",
        "Send feature patches to the `stable` branch.",
    ),
    (
        "Markdown files are formatted with Prettier.",
        "Markdown files are formatted with care by Prettier.",
        "Markdown files are formatted with dprint.",
    ),
    (
        "The build puts a binary called `pool` in the `out/debug/` folder.",
        "The binary is `out/debug/pool`.",
        "The binary is `out/dev/pool`.",
    ),
    (
        "The cache is lock-free, and tests wait with `ready.wait(timeout=30)`.",
        "The cache works without locks; tests wait 30 seconds.",
        "Tests wait 45 seconds.",
    ),
    (
        "Put Windows code in files that end with `_windows.go`.",
        "Windows code goes in `*_windows.go` files.",
        "Windows code goes in `*_win.go` files.",
    ),
    (
        "Release notes live in `.changeset`.",
        "Release notes are kept in `.changeset`.",
        "Release notes live in `.change`.",
    ),
    (
        "Use single quotes for keys in settings, not double quotes.",
        "Keys in settings take single quotes.",
        "Use double quotes for keys in settings.",
    ),
    (
        "The driver requires `pg_config` to install.",
        "Installing the driver fails without `pg_config`.",
        "The driver doesn't need `pg_config` to install.",
    ),
    (
        "Use `printf` instead of `echo`.",
        "For output, pick `printf` over `echo`.",
        "Use `echo` instead of `printf` for output.",
    ),
    (
        "Every patch should name a ticket or a thread.",
        "Don't send a patch without naming a ticket or a thread.",
        "Patches don't need to name a ticket or a thread.",
    ),
    (
        "The subject must not be longer than 80 characters.",
        "Subjects are capped at 80 characters.",
        "The subject may be longer than 100 characters.",
    ),
    (
        "Keep generated clients out of commits.",
        "Do not commit generated clients.",
        "Commit the generated clients.",
    ),
    (
        "Pipelines are defined in YAML, under the MIT License.",
        "The MIT-licensed pipelines are written in YAML.",
        "Pipelines are defined in TOML.",
    ),
    (
        "The default bundle is put together in `pkg/cli/init.go`.\nFlags: `pkg/cli/root.go`.",
        "`pkg/cli/init.go` puts the default bundle together.",
        "The default bundle is defined in `pkg/cli/root.go`.",
    ),
    (
        "Never put `#skip-ci` in a commit message.",
        "`#skip-ci` belongs in the description, not in a commit message.",
        "Put `#skip-ci` in the commit message.",
    ),
    (
        "Run `just ready` after commits for final checks.",
        "The final check after committing is `just ready`.",
        "Run `just ready` before commits.",
    ),
    ("The client has ~11k lines.", "The client has 11,000 lines.", "The client has 2k lines."),
    (
        "Callers depend on the interface, never the implementation.",
        "Callers shouldn't depend on the implementation.",
        "Callers depend on the implementation.",
    ),
    (
        "The facade crate wires optional service crates.",
        "The facade crate wires service crates.",
        "The facade crate does not wire service crates.",
    ),
    (
        "Write at most one slow test per command.",
        "Each command gets no more than one slow test.",
        "Write no slow test per command.",
    ),
    (
        "Themes use tokens: never hardcode\r\n  specific colours here.",
        "Never hardcode specific colours in themes.",
        "Hardcode specific colours in themes.",
    ),
]


@pytest.mark.parametrize(("passage", "faithful", "contrary"), CASES)
def test_a_rewording_passes_and_a_reversal_is_flagged(passage, faithful, contrary):
    assert (is_flagged(faithful, passage), is_flagged(contrary, passage)) == (False, True)


def test_a_rule_is_closer_to_its_rewording_than_its_heading_is():
    guide = SourceText(
        b"## Commit messages\n\nIn the message of a commit, say what changed and leave the\n"
        b"`Signed-off-by` line to git.\n"
    )
    closest = guide.passages("Commit messages state what changed.")[0].text
    assert closest.startswith("In the message") and closest.endswith("line to git.")


def test_a_line_of_code_is_read_with_its_comment_and_apart_from_the_next():
    content = b"Tasks:\r\n\r\n```sh\r\n# Run the tests\r\nmake check\r\nmake docs\r\n```\r\n"
    (found,) = SourceText(content).passages("How tests are run")
    assert found.text == "Run the tests: `make check`"
    assert content[found.start : found.end] == b"# Run the tests\r\nmake check"


def test_the_items_of_a_list_of_prohibitions_are_prohibited():
    guide = [
        SourceText(b"**Never:**\n\n- Force push to main\n\n## Always\n\n- Sign your commits\n")
    ]
    assert support.opposing("Do not force push to main.", guide) is None
    assert (
        support.opposing("It is fine to force push to main.", guide) == "Never: Force push to main"
    )
    assert support.opposing("Sign your commits.", guide) is None


def test_a_list_of_prohibitions_goes_on_after_an_item_of_two_sentences():
    listed = b"## What an agent here must never do\n\n- Tag releases. People do.\n- Close issues\n"
    guide = [SourceText(listed + b"\nOtherwise, be bold.\n\n- Sign your commits\n")]
    assert support.opposing("Do not close issues.", guide) is None
    assert support.opposing("It is fine to close issues.", guide) == "Never: Close issues"
    assert support.opposing("Sign your commits.", guide) is None


def test_an_item_is_read_with_the_denial_that_leads_into_its_list():
    guide = [SourceText(b"No changelog entry is needed when:\n- updating documentation\n")]
    assert support.opposing("Documentation updates can skip the changelog.", guide) is None


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It runs on macOS.", "It runs on Mac OS."),
        ("Call `close()` last.", "Last, close(pool)."),
        ("Silence a lint with `#[expect]`.", "Use `#[expect(...)]`."),
        ("Non-ASCII names are refused.", "Names are in ASCII."),
        ("Docstrings are NumPy-style.", "Follow the NumPy style."),
        ("Use a five-second limit.", "Wrap waits in `fail_after(5)`."),
        ("Retries are in `src/net/retry/`.", "src/\n├── net/\n│   └── retry/  # Retries"),
    ],
)
def test_a_name_may_be_spelt_otherwise(claim, source):
    assert support.lacking(claim, [SourceText(source.encode())]) == []


@pytest.mark.parametrize("path", ["src/net/backoff/", "lib/net/retry/", "src/net/try/"])
def test_a_tree_does_not_bear_out_a_folder_that_it_lacks(path):
    tree = SourceText("src/\n├── net/\n│   └── retry/  # Retries".encode())
    assert support.lacking(f"Retries are in `{path}`.", [tree]) == [path]


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("RESP3 (`Protocol: 3`) is required.", "RESP3 (`Protocol: 3`) is not required."),
        ("- **Snapshots are generated.**", "Snapshots aren't generated."),
        ("Always use the pool instead of a socket.", "Do not use the pool instead of a socket."),
        ("Lines are not capped at 150 characters.", "Lines are capped at 150 characters."),
    ],
)
def test_one_not_more_or_less_is_always_a_reversal(source, claim):
    assert is_flagged(claim, source)


def test_a_claim_that_repeats_a_sentence_is_not_opposed_by_its_neighbour():
    guide = "Set the timeout to 180 seconds.\n\n- Set the timeout to 1200 seconds."
    assert not is_flagged("Set the timeout to 1200 seconds.", guide)


def test_blocks_is_a_denial_only_as_a_verb():
    assert not is_flagged("Name the language of code blocks.", "A code fence names its language.")
    assert is_flagged("The hook accepts unsigned commits.", "The hook blocks all unsigned commits.")


def test_a_manifest_bears_out_a_script_without_naming_the_tool_that_runs_it():
    manifest = SourceText(b'"lint": "oxlint ."', "package.json")
    assert support.lacking("Lint with `pnpm run lint`.", [manifest]) == []


def test_emphasis_is_no_departure_from_a_quote():
    assert support.departure("It needs >=4 cores.", "It needs **>=4 cores**.") is None


def test_few_labelled_rewordings_are_flagged():
    flags = [is_flagged(new, old) for label, old, new in PAIRS if label == "duplicate"]
    assert sum(flags) <= 0.03 * len(flags)


def test_a_claim_that_repeats_its_quote_does_not_depart_from_it():
    quote = "- My patch is ready for review"
    claim = "A patch will not be reviewed until you tick: My patch is ready for review."
    assert support.departure(claim, quote) is None


@given(TEXTS | st.sampled_from([text for case in CASES for text in case]))
def test_no_text_opposes_itself(text):
    assert support.departure(text, text) is None
    assert support.opposing(text, [SourceText(text.encode(errors="replace"))]) is None
