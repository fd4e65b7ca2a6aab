"""The Check-up page: is anything wrong with my model or its data?"""

from explorer.app.lenses.spec import PageSpec, Tab, own_only

PAGE = PageSpec(
    __name__,
    url="checkup",
    title="Check-up",
    order=5,
    tabs=(Tab("findings", "Findings", "findings:draw"),),
    listed=own_only,
    draws_nan=True,
)
