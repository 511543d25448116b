import os
import sys

print("some progress")
print(sys.argv[1], os.environ["USERS_OWN"])
