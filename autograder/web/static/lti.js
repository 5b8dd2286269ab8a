// Hands the browser back to the LMS, after an assignment is picked or the tool is registered.
document.getElementById("picked")?.submit();
if (document.getElementById("registered")) {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
