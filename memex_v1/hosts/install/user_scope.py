from memex_v1.hosts.install.host import Host


def is_installed(host: Host) -> bool:
    return host.is_installed_globally()
