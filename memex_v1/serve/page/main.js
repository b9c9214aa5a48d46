// The page that stands alone has its data in it.

explore(JSON.parse(byId("data").textContent), "#");
startExplorer();
byId("theme").addEventListener("click", switchTheme);
addEventListener("hashchange", show);
show();
