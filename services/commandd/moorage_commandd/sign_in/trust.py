"""Which certificates a server that an operator has named may show."""

import ssl

from moorage_core.errors import Invalid


def trusting(authorities: str) -> ssl.SSLContext:
    """Checks the chain and the name. Python's default would refuse many a company's older CA."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not authorities:
        context.load_default_certs()
        return context
    try:
        # Bundles name their authorities in comments, in any script.
        text = authorities.encode("ascii", "ignore").decode()
        context.load_verify_locations(cadata=text)
    except (ssl.SSLError, ValueError):
        raise Invalid("The trusted authorities are not certificates in PEM.") from None
    return context
