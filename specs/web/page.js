"use strict";
// The page works without this script; it only narrows the commands and fills in the address.
function each(selector, action) {
  Array.prototype.forEach.call(document.querySelectorAll(selector), action);
}

var manager = document.getElementById("manager");
var stack = document.getElementById("stack");

function showChoice() {
  each("[data-manager]", function (block) { block.hidden = block.dataset.manager !== manager.value; });
  each(".stack", function (span) { span.textContent = stack.value; });
}

// A replica or a bundle serves the same page from another address. This one goes into a command.
var here = location.href.replace(/[?#].*/, "").replace(/\/[^\/]*$/, "");
if (/^[\w.~:\/%@+\[\]-]+$/.test(here)) {
  each(".url", function (span) { span.textContent = here; });
}

each("pre", function (block) {
  var code = block.firstChild;
  var button = block.appendChild(document.createElement("button"));
  button.textContent = "Copy";
  button.onclick = function () {
    // navigator.clipboard needs HTTPS, which a lab's server often lacks.
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(function () { button.textContent = "Copy"; }, 1500);
  };
});

if (stack) stack.value = document.querySelector(".stack").textContent;
each("select", function (select) { select.onchange = showChoice; });
document.querySelector(".choices").hidden = false;
showChoice();
