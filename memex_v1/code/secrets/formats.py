"""Find tokens by the prefixes that their issuers give them, beyond those that reading.py knows.

The prefixes and lengths are those that the rules of Gitleaks list (github.com/gitleaks/gitleaks,
MIT licence, as of July 2026).
"""

import re
from collections.abc import Iterator

from memex_v1.code.secrets.marks import Offsets

# The least number of characters after a prefix, and the prefixes that have it.
_PREFIXES = {
    10: "sk_prod_ rk_prod_ FLWSECK_TEST- FLWSECK-",
    16: "ABIA ACCA sm_aat_ sm_pat_ sm_sat_",
    20: "LTAI GR1348941 glcbt- gldt- glffct- glft- glimt- glrt- glsoat- xapp- sq0atp-",
    32: "A3- p8e- dapi glc_ glsa_ ico- PMAK- pnu_ api_org_ pscale_tkn_ pscale_oauth_ pscale_pw_ "
    "shpat_ shpca_ shppa_ shpss_",
    40: "dp.pt. duffel_test_ duffel_live_ fo1_ glagent- glptt- lin_api_ ntn_ pplx- pul- rubygems_ "
    "sgp_ sha256~ shippo_live_ shippo_test_ tk-us-",
    54: "AGE-SECRET-KEY-1 AKCp cmVmd CLOJARS_ doo_v1_ dop_v1_ dor_v1_ dt0c01. EAAA EZAK EZTK "
    "eyJrIjoi fio-u- gloas- HRKU-AA rdme_ s-s4t2ud- s-s4t2af- sntryu_ sntrys_ xkeysib-",
    90: "ABSK EAAC EAAM fm1a_ fm1r_ fm2_ hvb. hvs. ops_eyJ",
}
_LENGTHS = {prefix: least for least, group in _PREFIXES.items() for prefix in group.split()}
_TOKEN = re.compile(
    rf"(?<![\w-])({'|'.join(map(re.escape, _LENGTHS))})([\w+/-]++(?>(?:\.[\w+/-]++)*)=*+)", re.ASCII
)
_NAME = re.compile(r"[a-z_./-]+|[A-Z_./-]+")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{10}")


def find(text: str) -> Iterator[Offsets]:
    for found in _TOKEN.finditer(text):
        prefix, rest = found.groups()
        if len(rest) >= _LENGTHS[prefix] and _UNBROKEN.search(rest) and not _NAME.fullmatch(rest):
            yield found.span()
