import json
import re
from pathlib import Path

from moot_agent import Context, Result

ARCHIVE = json.loads(Path(__file__).with_name("archive.json").read_text())
HOURS_A_SHELF = 1


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def answer(ctx: Context) -> Result:
    topic, least = ctx.task.input["topic"], ctx.task.input["leastSources"]
    if (hours := HOURS_A_SHELF * len(ARCHIVE)) > ctx.inputs["hoursAllowed"]:
        return Result("DECLINE", reason=f"the search takes {hours} hours")
    wanted, found = words(topic), []
    for done, (shelf, reviews) in enumerate(ARCHIVE.items(), 1):
        found += [review for review in reviews if wanted and wanted <= words(f"{review['title']} {review['lesson']}")]
        ctx.progress(done, len(ARCHIVE), f"searched {shelf}")
    if len(found) < least:
        return Result("FAIL", reason=f"it takes {least} reviews on {topic}, and the archive has {len(found)}")
    return Result("COMPLETE", {"lessons": found}, f"the reviews on {topic} are {', '.join(r['id'] for r in found)}")
