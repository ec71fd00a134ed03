"""The kernel holds the widgets that can still be shown, and no others."""

import pytest
from ipywidgets import Widget

from autoresearch_nb import widgets
from autoresearch_nb.widgets import plan_form


def live_widgets():
    """Asks for every widget's state, as a reloaded browser does, and returns their ids."""
    return set(Widget.get_manager_state()["state"])


def assert_leaves_no_widgets(action):
    action()
    before = live_widgets()
    action()
    action()
    assert len(live_widgets()) == len(before)


def edit_and_run_the_cell(project):
    """The edit makes the form build the campaign's page anew."""
    with (project.folder / "campaign.toml").open("a") as file:
        file.write("# An edit\n")
    plan_form(project.root)


@pytest.fixture(autouse=True)
def no_widgets_of_other_tests():
    Widget.close_all()


def test_running_the_cell_again_or_refreshing_leaves_no_widgets(project):
    project.patch(a=50).loop()
    assert_leaves_no_widgets(lambda: edit_and_run_the_cell(project))
    dashboard = widgets._form_of(project.root).page.dashboard
    before = live_widgets()
    project.patch(b=50).loop()
    dashboard.refresh()
    assert "Change 2" in dashboard.overview.value and live_widgets() == before


def test_running_the_cell_again_makes_no_widget_unless_the_page_is_out_of_date(project):
    """A browser that has just been reloaded misses widgets that are made while it catches up."""
    plan_form(project.root)
    form = widgets._form_of(project.root)
    form.page.fields["goal"].set("Saved from the form")
    form.page.save()
    before = live_widgets()
    plan_form(project.root)
    assert live_widgets() == before

    project.set(constraints=["From an editor"])
    form.page.save()
    plan_form(project.root)
    assert form.page.fields["constraints"].get() == ["From an editor"]

    page = form.page
    project.commit({"src/new.sh": "new=1"})
    plan_form(project.root)
    assert form.page is not page


def test_a_dashboard_that_is_not_shown_yet_goes_with_its_page(project):
    assert_leaves_no_widgets(lambda: edit_and_run_the_cell(project))


@pytest.mark.parametrize("settings", ["not TOML", "goal = 5"])
def test_a_page_that_cannot_be_shown_leaves_no_widgets(project, settings):
    project.write({"campaign.toml": settings}, project.folder)
    assert_leaves_no_widgets(lambda: plan_form(project.root))
    assert widgets._form_of(project.root).message.value


def test_a_form_that_cannot_be_shown_leaves_no_widgets(tmp_path):
    assert_leaves_no_widgets(lambda: plan_form(tmp_path))


def test_rows_of_constants_that_are_replaced_leave_no_widgets(project):
    plan_form(project.root)
    field = widgets._form_of(project.root).page.fields["proposer.parameters"]
    assert_leaves_no_widgets(lambda: field.set([{"file": "src/a.sh", "name": "a"}]))


def test_asking_for_a_campaigns_dashboard_again_leaves_no_widgets(project):
    assert_leaves_no_widgets(lambda: project.campaign.dashboard())
    project.campaign.dashboard().close()
    assert project.campaign.dashboard().comm
