"""Where a stranger's link may lead: to a public address, or to a file inside the user's folder."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path

from ..errors import InputError
from .settings import PhotoSettings

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_NOT_PUBLIC = [
    ip_network(network)
    for network in (
        # `is_global` passes some of these, and which depends on Python's patch release.
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "2001::/23",  # protocol assignments, with Teredo tunnels
        "2002::/16",  # 6to4 tunnels
        "3fff::/20",  # documentation
        "168.63.129.16/32",  # Azure's host, which answers its virtual machines at a public address
    )
]


def may_connect(address: str, allowed_networks: Iterable[str] = ()) -> bool:
    """Whether a numeric address is public, or in a network that the user has allowed."""
    try:
        parsed = _unwrapped(ip_address(address))
    except ValueError:
        return False
    return _is_public(parsed) or any(parsed in ip_network(network) for network in allowed_networks)


def check_photo_folder(settings: PhotoSettings) -> None:
    if settings.enabled and settings.folder is not None and not Path(settings.folder).is_dir():
        raise InputError(f"photos.folder: {settings.folder} is not a folder")


def path_inside(folder: str | None, path: str) -> Path | None:
    """Where a path leads once `..` and symbolic links are followed, unless that is outside the folder."""
    if folder is None:
        return None
    root = Path(folder).resolve()
    target = (root / path).resolve()
    return target if target.is_relative_to(root) else None


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address.ipv4_mapped or address in _NAT64 else address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)
