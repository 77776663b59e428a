settings {
    "main": {
        "modeName": "Titan Hunt"
    },
    "gamemodes": {
        "skirmish": {}
    }
}
