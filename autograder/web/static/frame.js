// For every page: what happens when someone comes back to it with the browser's Back button.

const signOut = document.getElementById("sign-out");

// Back from another site may be the next person at this computer, whose launch the server could
// not connect with this session. It ends the session, unless its owner has launched since.
async function reportReturn() {
  const form = new FormData(signOut);
  form.set("launched", history.state?.launched ?? signOut.dataset.launched);
  await fetch(signOut.dataset.returned, { method: "POST", body: form });
}

addEventListener("pageshow", async (event) => {
  const arrival = window.navigation?.activation;
  const fromElsewhere = arrival?.navigationType === "traverse" && !arrival.from;
  const mustReport = fromElsewhere && signOut?.dataset.returned && !document.wasDiscarded;
  if (mustReport || event.persisted) {  // a page restored from memory may be out of date too
    document.body.hidden = true;
    if (mustReport) await reportReturn().catch(() => {});
    location.reload();
  } else if (signOut) {
    history.replaceState({ launched: signOut.dataset.launched }, "");
  }
});
