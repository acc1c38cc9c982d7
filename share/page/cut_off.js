// Says so if the file lacks its end, which has the script that draws the page. This one comes first.

addEventListener("DOMContentLoaded", () => {
	if (document.getElementById("end")) return;
	const notice = document.createElement("p");
	notice.className = "card";
	notice.role = "alert";
	notice.textContent =
		"This page was cut off: the end of its file is missing. Copy the file again, or make it " +
		"again with poor-perf report html.";
	document.body.prepend(notice);
});
