settings {
    "main": {
        "modeName": "Spell Duel"
    },
    "gamemodes": {
        "skirmish": {}
    }
}
