"""The Celery worker. It is installed on its host, never sent there, and needs Python 3.11."""
