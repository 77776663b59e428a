settings
{
	main
	{
		Mode Name: "Soul Harvest"
	}
}
