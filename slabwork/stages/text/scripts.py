"""The scripts that are written without spaces between words."""

import re

FIRST_UNSPACED = 0x0E00
UNSPACED = re.compile(
    "["
    "\u0e00-\u0eff"  # Thai, Lao
    "\u1000-\u109f\u1780-\u17ff"  # Myanmar, Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # Kana
    "\u3100-\u312f\ua000-\ua48f"  # Bopomofo, Yi
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
    "]"
)
LEADING_VOWELS = "เแโใไເແໂໃໄ"
"""Written before their consonant, so no word ends in one."""
TRAILING_VOWELS = "ะาๅະາーｰ"
"""No word starts with one."""
MARK_LETTERS = "\u0e33\u0eb3\uff9e\uff9f"
"""Letters that are combining marks once they are folded."""
