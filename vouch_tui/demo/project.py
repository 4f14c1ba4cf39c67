"""The files of acme-httpkit, an invented Go library."""

CONTRIBUTING = """\
# Contributing to acme-httpkit

This project is invented for the vouch-tui demo.

## Before you open a PR

Run `make test` and keep it green.
Every change needs a CHANGELOG entry under "Unreleased".
Bug fixes need a regression test that fails without the fix.
Keep a PR under 400 changed lines; split anything larger.

## Merging

Maintainers always squash commits when they merge.
Two approvals are needed for changes under transport/.
Sign the CLA once; the bot checks it on every PR.
"""

NEW_CONTRIBUTING = (
    CONTRIBUTING.replace("`make test`", "`make check`")
    + "\n## Releases\n\nReleases are cut from main on the first Tuesday of each month.\n"
    + "Deprecated options are kept for two minor releases.\n"
)

ARCHITECTURE = """\
# Architecture

The router matches paths with a radix tree, so route order never matters.
Middleware runs in the order in which it was registered.
The transport package owns all connection pooling.
The pool closes a connection after 90 seconds idle.
Retries use exponential backoff with full jitter.
Only idempotent requests are retried.
Integration tests need Docker and run with `make integration`.
Benchmarks live in bench/ and are compared with benchstat.
The client is safe to share between goroutines.
"""

POOL = """\
package transport

// Pool keeps idle connections for reuse.
type Pool struct {
\tidle    []*conn
\tmaxIdle int
}

func (p *Pool) put(c *conn) {
\tp.idle = append(p.idle, c)
}
"""

FIXED_POOL = POOL.replace(
    "\tp.idle = append",
    "\tif len(p.idle) >= p.maxIdle {\n\t\tc.Close()\n\t\treturn\n\t}\n\tp.idle = append",
)

FILES = {
    "README.md": "# acme-httpkit\n\nAn invented HTTP toolkit for Go.\n",
    "CONTRIBUTING.md": CONTRIBUTING,
    "CHANGELOG.md": "# Changelog\n\n## Unreleased\n",
    "docs/architecture.md": ARCHITECTURE,
    "go.mod": "module example.invalid/acme/httpkit\n\ngo 1.20\n",
    "transport/pool.go": POOL,
}
