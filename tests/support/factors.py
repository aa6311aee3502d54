"""A person's authenticator app."""

import pyotp

from ragchat.accounts.second_factors import enrol


def add_factor(user, session_key=None):
    """Returns the app and the recovery codes. The app's present code is spent."""
    app = pyotp.TOTP(pyotp.random_base32())
    return app, enrol(user, app.secret, app.now(), session_key)
