from playwright.sync_api import expect
from web.browser import Https, assert_fits, hand_in
from web.driver import Server
from web.lms import INSTRUCTOR, Lms, until
from web.sample import MEAN, RIGHT, make_course


def test_from_picking_to_the_grade_in_a_cross_site_iframe_over_https(page, tmp_path):
    platforms, proxy = [Lms("canvas"), Lms("moodle")], Https(tmp_path)
    server = Server(make_course(tmp_path, *platforms), "--url", proxy.url, "--jobs", "1")
    proxy.target = server.port
    frame = page.frame_locator("iframe")
    try:
        for lms in platforms:
            server.connect(lms, proxy.url)
            page.goto(lms.page("teacher", None, roles=[INSTRUCTOR], pick=True))
            frame.get_by_role("button", name="Summary statistics").click()
            expect(frame.get_by_text("Link added")).to_be_visible()
            page.goto(lms.page("ada", lms.picked[0]["custom"]["assignment"]))
            hand_in(frame, MEAN)
            expect(frame.locator(".score")).to_have_text("6 / 10")
            assert_fits(frame)
            until(lambda lms=lms: lms.grades == {("c1.stats", "ada"): 60})
        cookies = page.context.cookies()
        assert all(cookie["secure"] and cookie["httpOnly"] for cookie in cookies)
        [session] = [cookie for cookie in cookies if cookie["name"] == "__Host-session"]
        assert session["partitionKey"]
    finally:
        for each in (*platforms, proxy):
            each.close()
        server.stop()


def test_where_the_iframe_gets_no_cookies_a_new_window_works(page, school):
    # As `localhost`, the LMS is another site, and cookies without Secure stay out of its iframes.
    address = school.moodle.page("ada", "stats", course=school.course)
    page.goto(address.replace("127.0.0.1", "localhost"))
    with page.expect_popup() as opened:
        page.frame_locator("iframe").get_by_role("button", name="Open in a new window").click()
    hand_in(opened.value, RIGHT)
    expect(opened.value.locator(".score")).to_have_text("10 / 10")
    until(lambda: school.grade(lms=school.moodle) == 100)
