"""When a prompt of several sentences is given claims."""

from vouch_core.recall.context import context

ASIDE = (
    "My sourdough comes out dense with a thick crust. The starter doubles in about eight hours, "
    "the kitchen is cold, and I bake in a cast iron pot with steam from a tray of ice cubes. "
)
QUESTION = "Which change fixes the problem?"


def test_one_sentence_of_an_unrelated_paragraph_is_not_a_request(store):
    store.claim("A change that fixes a problem needs a test.")
    for number in range(20):
        store.claim(f"Each change to module{number} has an owner.")
    assert context(store.kb, QUESTION).hits
    assert not context(store.kb, ASIDE + QUESTION).hits
    assert context(store.kb, ASIDE * 2 + QUESTION).hits
