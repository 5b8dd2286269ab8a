from playwright.sync_api import expect
from web.browser import hand_in
from web.lms import until
from web.sample import RIGHT


def test_where_the_iframe_gets_no_cookies_a_new_window_works(page, school):
    # As `localhost`, the LMS is another site, and cookies without Secure stay out of its iframes.
    address = school.moodle.page("ada", "stats", course=school.course)
    page.goto(address.replace("127.0.0.1", "localhost"))
    with page.expect_popup() as opened:
        page.frame_locator("iframe").get_by_role("button", name="Open in a new window").click()
    hand_in(opened.value, RIGHT)
    expect(opened.value.locator(".score")).to_have_text("10 / 10")
    until(lambda: school.grade(lms=school.moodle) == 100)
