"""The kernel that each lab host of a run boots, and any fact to probe for where only programs could be."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.alter_column("visits", "programs", new_column_name="asked")
    op.add_column("visits", sa.Column("kernel", sa.JSON))
    op.add_column("visits", sa.Column("kernel_entry", sa.Text))
    op.add_column("visits", sa.Column("other_kernel", sa.Boolean))
    visits = sa.table("visits", sa.column("run_id"), sa.column("host"), sa.column("asked", sa.JSON))
    connection = op.get_bind()
    for row in connection.execute(visits.select().where(sa.cast(visits.c.asked, sa.Text) != "[]")).all():
        asked = [f"program.{name}" for name in row.asked or ()]
        connection.execute(visits.update().filter_by(run_id=row.run_id, host=row.host).values(asked=asked))
