import json

from vouch_core import Claim, Step
from vouch_core.kb.checks import health


def do(store, verb, target, **args):
    return store.kb.apply([Step(verb, target, args)]).outcomes[0].effect


def claim(store, claim_id):
    return store.kb.get(Claim, claim_id)


def force(store, claim_id, **fields):
    """Write what our own rules would refuse."""
    store.edit(f"claims/{claim_id}.yaml", lambda data: data.update(fields))


def codes(store):
    """What `doctor` finds, less the index that `force` leaves behind."""
    return [f.code for f in health.doctor(store.kb) if f.code != "index_stale"]


def commit(git, subject="Save", cwd=None):
    git("add", "--all", cwd=cwd)
    git("commit", "-q", "-m", subject, cwd=cwd)


def as_json(done):
    return json.loads(done.stdout)
