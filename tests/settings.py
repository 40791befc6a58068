"""The real settings, on a home that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["SKINAPP_HOME"] = tempfile.mkdtemp(prefix="skinapp-test-")
# Tests run side by side, and threads that wait for a busy core make training many times slower.
os.environ["OMP_NUM_THREADS"] = "1"
atexit.register(shutil.rmtree, os.environ["SKINAPP_HOME"], ignore_errors=True)

from skinapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
