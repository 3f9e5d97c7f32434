"""Adds the code that gradients call to a checkout, beside what an earlier patch left there."""

from collections.abc import Mapping

from gradgap.errors import GradGapError
from gradgap.patch import editing
from gradgap.patch.checkout import GRADIENTS, Checkout
from gradgap.patch.outline import Declaration, Outline, outline

SUPPORT = f"{GRADIENTS}/Support"
# Upstream builds with nullable references on, which this code is not annotated for.
_PREAMBLE = "#nullable disable\n\n"


def add_support(checkout: Checkout, files: Mapping[str, str]) -> list[str]:
    """Only adds: what is there stays as it is. Returns the members that are there in another form."""
    _refuse_clashes(checkout, {owner.name for text in files.values() for owner in outline(text).types})
    differing = []
    for name, text in files.items():
        path, wanted = f"{SUPPORT}/{name}", outline(text)
        elsewhere = _members(checkout)
        differing += [
            f"{owner.name}.{member.name}"
            for owner in wanted.types
            for member in owner.members
            if (present := elsewhere.get((owner.name, member.key)))
            and not editing.same_code(present, wanted.code_of(member))
        ]
        if checkout.read(path) is None:
            for owner in reversed(wanted.types):
                for member in reversed(owner.members):
                    if (owner.name, member.key) in elsewhere:
                        text = editing.remove(text, member)
            if text == wanted.text or any(owner.members for owner in outline(text).types):
                checkout.create(path, _PREAMBLE + text.lstrip("\n"))
        else:
            merged = checkout.outline(path).text
            for owner in wanted.types:
                merged = _merge(merged, wanted, owner, elsewhere, path)
            checkout.edit(path, merged)
    return list(dict.fromkeys(differing))


def _refuse_clashes(checkout: Checkout, names: set[str]) -> None:
    for path in checkout.sources(GRADIENTS):
        for owner in () if path.startswith(f"{SUPPORT}/") else checkout.outline(path).types:
            if owner.name in names:
                raise GradGapError(f"{path} declares {owner.name}, a name that the patch needs. Rename it.")


def _members(checkout: Checkout) -> dict[tuple[str, str], str]:
    return {
        (owner.name, member.key): file.code_of(member)
        for file in map(checkout.outline, checkout.sources(SUPPORT))
        for owner in file.types
        for member in owner.members
    }


def _merge(
    text: str, wanted: Outline, owner: Declaration, present: Mapping[tuple[str, str], str], path: str
) -> str:
    original = text
    if outline(text).type_named(owner.name) is None:
        others = outline(text).types
        if not any(wanted.type_named(other.name) for other in others):
            raise GradGapError(
                f"{path} does not declare {owner.name}, and the patch needs that file. Move it."
            )
        text = editing.insert(text, others[-1], others[-1], wanted.text_of(owner))
    else:
        for index, member in enumerate(owner.members):
            if (owner.name, member.key) in present:
                continue
            target = outline(text).type_named(owner.name) or owner
            # Below everything that it followed: static fields are initialised from the top down.
            earlier = {each.key for each in owner.members[:index]}
            # Among the members that only an earlier patch needed, go by the alphabet, as the wrappers do.
            known = {each.key for each in owner.members}
            earlier |= {
                each.key for each in target.members if each.key not in known and each.name < member.name
            }
            after = next((each for each in reversed(target.members) if each.key in earlier), None)
            text = editing.insert(text, target, after, wanted.text_of(member))
    for using in wanted.usings if text != original else ():
        text = editing.add_using(text, using.name)
    return text
