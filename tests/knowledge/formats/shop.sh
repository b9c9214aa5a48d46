# The repository that the dumps here were made in. `sh shop.sh N` makes its commit N.
set -e
export GIT_AUTHOR_DATE="2026-01-0$1T00:00:00Z" GIT_COMMITTER_DATE="2026-01-0$1T00:00:00Z"
case $1 in
1)
    git init -qb main
    git remote add origin https://example.com/acme/shop
    printf 'def price(item):\n    return item.cost\n' >lib.py
    printf 'from lib import price\n\n\ndef total(item):\n    return price(item)\n' >app.py
    message='Start'
    ;;
2)
    printf '\n\ndef tax(item):\n    # FIXME: the rate is wrong for books\n    return 0\n' >>lib.py
    message='Add tax

Decision: tax is worked out for each item'
    ;;
3)
    printf 'from lib import tax\n\n\ndef total(item):\n    return tax(item)\n' >app.py
    message='Total the tax alone'
    ;;
esac
git add -A
git commit -qm "$message"
