rule("Tough") {
    event { Ongoing - Each Player; All; All; }
    actions {
        Set Max Health(Event Player, 200);
    }
}
