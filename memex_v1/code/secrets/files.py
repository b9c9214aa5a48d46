"""Tell by its path that a file holds nothing but secrets."""

import re

_SECRET_FILE = re.compile(
    r"""(?:^|/)(?:
        \.env(?:[.-].*)? | .*\.env | \.envrc | \.dev\.vars
      | \.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials) | _netrc
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/.]* | credentials | kubeconfig
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|tfvars|tfstate)
      | (?:[^/]*[._-])?(?:secrets?|credentials|service[-_]?account)(?:[._-][^/]*)?
        \.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|xml)
      | \.?secrets/[^/.]*(?:\.(?:json|ya?ml|toml|txt))?
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = re.compile(r"\.(?:example|sample|template|dist)$", re.IGNORECASE)


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.search(path)) and not _TEMPLATE.search(path)
