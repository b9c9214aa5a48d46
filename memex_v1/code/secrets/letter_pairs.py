"""How surprising each letter is after another, in the words of code and its documentation.

The figures are -log2 of the letter's frequency there, rounded, and 12 at most. They were counted in
the words that stand in three or more files of httpx, werkzeug, click, hono, bbolt and redis, each
weighted by the square root of its number of files.
"""

from string import ascii_lowercase

EDGE = " "  # the start or the end of a word
_LETTERS = EDGE + ascii_lowercase
# A row for each first letter, and in it a hexadecimal digit for each second one.
_ROWS = (
    "c45444455477545547434565787",
    "58544875a5a735395a343668769",
    "33656367946838748b54638aa58",
    "4385737a35a447827956359a87a",
    "14675278939a68858b64957997b",
    "2574366797aa55375733496757b",
    "34766438a2ba47737b4654aaa69",
    "1596928654aa67558a457589b99",
    "33887289a3a976737a46458997a",
    "65545555cab845236a543a5b7c5",
    "247762877686768357737375878",
    "2687727783a9585688846687977",
    "3487537893b838837c855579b4a",
    "32587299a3a875843b95759bb7b",
    "3484446395a768647a843669a7b",
    "46645866a69654254b35545589a",
    "3397738874a938934a35447a96a",
    "277787787688587777568188888",
    "33865276a3c765648c544678c6c",
    "2595638954b767755a843598a69",
    "2496727a43c967847c44569885b",
    "55456465b5ba44374b333a9a8b8",
    "329781989399788589868989a8a",
    "3389739743a75844794478869a9",
    "2474646873a976883a763889579",
    "1777867895a966564a745997a98",
    "348661688488668568556688855",
)
BITS = {
    (first, second): int(bits, 16)
    for first, row in zip(_LETTERS, _ROWS, strict=True)
    for second, bits in zip(_LETTERS, row, strict=True)
}
