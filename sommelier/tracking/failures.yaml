# What to say when a store fails. The first entry whose pattern is in the error's text counts.

disk_full:
  pattern: 'No space left|disk is full|quota exceeded|File too large'
  advice: >-
    Cannot write to the store at {location}: the disk is full. Free some space (`sommelier cache
    --clear` is safe) and run again.

disk_failed:
  pattern: 'disk I/O error'
  advice: >-
    The disk under the store at {location} failed or is full. Check it and run again.

read_only:
  pattern: 'readonly database|Read-only file system|\[Errno 13\]'
  advice: >-
    Cannot write to the store at {location}: it is read-only. Work in a folder that you may write
    to, or set tracking.uri to a store there.

damaged:
  pattern: 'not a database|image is malformed|malformed database schema'
  advice: >-
    The store at {location} is damaged, or is not an MLflow database. Put a backup in its place, or
    move it away to start an empty store. The runs' files stay in mlruns.

missing:
  pattern: 'unable to open database file|no such table'
  advice: >-
    The store at {location} cannot be opened. Check that it was not moved or deleted.

locked:
  pattern: 'database is locked'
  advice: >-
    Another program is holding the store at {location} locked. Close it and run again.

refused:
  pattern: 'error code 40[13]|40[13] Client Error|AccessDenied|UNAUTHENTICATED|PERMISSION_DENIED|authentication failed|Access denied'
  advice: >-
    The store at {location}, or its artifact store, refused access. Check the credentials: in the
    URI, or in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.

insecure:
  pattern: 'SSLError'
  advice: >-
    No secure connection to the store at {location}. Check that it speaks https, and set
    MLFLOW_TRACKING_SERVER_CERT_PATH if its certificate is your own.

server_error:
  pattern: 'too many 5\d\d|error code 5\d\d'
  advice: >-
    The server at {location} answers with errors. Look at its log and run again.

unreachable:
  pattern: 'API request to \S+ failed with|Connection (refused|broken)|closed the connection|timeout expired|translate host name|Can''t connect|shutting down'
  advice: >-
    Cannot reach the store at {location}. Check that its server is running, or set tracking.uri (or
    MLFLOW_TRACKING_URI) to another store.

not_mlflow:
  pattern: 'error code 40[45]|not in a valid JSON'
  advice: >-
    What answers at {location} is not an MLflow server. Check the address and the port.
