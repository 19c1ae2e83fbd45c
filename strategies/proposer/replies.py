"""Finding the answer in a model's reply: after its reasoning, and inside its fences."""

import re
from collections.abc import Collection

import learnkit as lk

_TAGS = "think|thinking|thought|reasoning"
_OPENING_TAG = re.compile(rf"\s*(?:<|\[(?=(?-i:THINK)))({_TAGS})[>\]]", re.IGNORECASE)  # Mistral writes [THINK].
_CLOSING_LINE = re.compile(r"^</think>\r?$", re.MULTILINE)  # The opening tag may have been part of the prompt.
# A closing tag after a space or a quotation mark is only mentioned, unless a blank line follows it.
_CLOSING_TAG = re.compile(rf"""(?<![ "'`(\[])</(?:{_TAGS})>|</(?:{_TAGS})>(?=\r?\n\r?\n)""", re.IGNORECASE)
_LANGUAGE = r"[A-Za-z][\w+#.-]*"


def without_tagged_reasoning(reply: str) -> str:
    """The reply after the blocks such as <think>…</think> that it begins with. Later tags are part of the answer."""
    if not _OPENING_TAG.search(reply) and (closing := _CLOSING_LINE.search(reply)):
        before, after = reply[: closing.start()], reply[closing.end() :]
        if before.count("```") % 2 == 0 and after.strip():
            return after.lstrip("\r\n")
    while opening := _OPENING_TAG.match(reply):
        closing = re.search(rf"[<\[]/{opening[1]}[>\]]", reply, re.IGNORECASE)
        if closing is None:
            raise lk.LearnkitError("The reply ends in the middle of its reasoning.")
        reply = reply[closing.end() :].lstrip("\r\n")
    return reply


def without_reasoning(reply: str) -> str:
    """The same for a chat model. Its server may have put the opening tag in the prompt, so that the reply lacks it."""
    if _OPENING_TAG.match(reply):
        return without_tagged_reasoning(reply)
    closing = _CLOSING_TAG.search(reply)
    if closing is None:
        return reply
    before, after = reply[: closing.start()], reply[closing.end() :]
    in_a_fence = before.count("```") % 2 == 1
    if in_a_fence or _OPENING_TAG.search(before) or not after.strip():
        return reply
    return after.lstrip("\r\n")


def candidates(reply: str, fence: str, shown: Collection[str]) -> list[str]:
    """The texts in a reply that may be its answer, the likeliest first. Without a fence, that is the whole reply.

    New texts come before those that the prompt has `shown`. Then blocks come before code within a line, longer texts
    before shorter ones, and later ones before earlier ones.
    """
    old = {_without_spaces(text) for text in shown}
    blocks, prose = _split(reply.split("\n"), fence, old)
    within_lines = re.findall(rf"(?:^|(?<=[\s:*])){fence}`*([^`\n]+){fence}`*(?![\"'])", prose)
    if whole := re.fullmatch(r"\s*`([^`\n]+)`\s*", reply):
        within_lines.append(whole[1])
    found = _longest_first(blocks) + _longest_first([text.strip() for text in within_lines])
    found.sort(key=lambda text: _without_spaces(text) in old)
    return found or [reply]


def _longest_first(texts: list[str]) -> list[str]:
    """Of two that are as long, the later comes first."""
    return sorted(texts, key=len)[::-1]


def _split(lines: list[str], fence: str, old: Collection[str]) -> tuple[list[str], str]:
    """The fenced blocks, and the text outside them. A fence may open at the end of a line of prose."""
    opener = re.compile(rf"(?:([ \t]*)({fence}`*)[^`]*|.*[\s:.*]({fence}`*)(?:{_LANGUAGE})?\s*)")
    blocks, prose, number = [], [], 0
    while number < len(lines):
        line = lines[number]
        number += 1
        opening = opener.fullmatch(line) if len(re.findall("```+", line)) % 2 else None
        if opening is None:
            prose.append(line)
            continue
        indent = len(opening[1] or "")
        body, number = _block(lines, number, opening[2] or opening[3], indent, old)
        if len(body) > 2 and body[0].lstrip().startswith(fence) and not body[1].lstrip().startswith(fence):
            inner, outside = _split(body, fence, old)
            if len(inner) == 1 and not outside.strip():  # The block holds nothing but another block.
                blocks += inner
                continue
        text = re.sub(rf"(?m)^[ \t]{{,{indent}}}", "", "\n".join(body)).removesuffix("\r")
        if text.strip():
            blocks.append(text)
    return blocks, "\n".join(prose)


def _block(lines: list[str], start: int, fence: str, indent: int, old: Collection[str]) -> tuple[list[str], int]:
    """The lines of the block that begins at `start`, and the number of the line after its closing fence.

    Models put a fence within one of the same length, which Markdown does not allow. An inner fence is taken to open a
    block if it names a language, or if enough fences follow and it is announced: by a colon at the end of the line
    before, or by an outer block of Markdown.
    """
    marked = [number for number in range(start, len(lines)) if fence in lines[number]]
    is_markdown = lines[start - 1].rstrip().endswith(("`md", "`markdown"))
    depth = 1
    for count, number in enumerate(marked, 1):
        before, _, after = lines[number].partition(fence)
        after = after.lstrip("`")
        if fence in after or (not before.strip() and len(before) >= indent + 4):
            continue  # It is code within a line, or is indented as part of the text.
        if before.strip():
            if not after.strip() and count == len(marked):  # The last fence may end the last line of code.
                return [*lines[start:number], before], number + 1
            continue
        can_nest = depth == 1 and len(marked) - count >= 2
        announced = is_markdown or lines[number - 1].rstrip().endswith(":")
        ends_an_old_text = can_nest and announced and _without_spaces("".join(lines[start:number])) in old
        if re.fullmatch(rf"{_LANGUAGE}\s*", after) or (can_nest and announced and not ends_an_old_text):
            depth += 1
        else:
            depth -= 1
        if depth == 0:
            return lines[start:number], number + 1
    return "\n".join(lines[start:]).rstrip().split("\n"), len(lines)


def _without_spaces(text: str) -> str:
    return "".join(text.split())
