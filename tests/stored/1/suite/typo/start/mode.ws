rule("Tough") {
    event { Ongoing - Each Player; All; All; }
    actions {
        Set Max Helth(Event Player, 200);
    }
}
